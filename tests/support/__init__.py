"""What several tests share: servers, small builds and oracles."""
