"""What commands say about missions."""
