"""What is known of language models before any is called: vendors, prices and context sizes."""
