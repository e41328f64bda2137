"""What the geospatial makers share: searches, sentences, pictures and random maps."""
