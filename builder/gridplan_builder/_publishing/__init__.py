"""Publishing a built dataset on the Hugging Face Hub."""
