"""What `procuregraph secrets` makes for Docker Compose and Kubernetes."""
