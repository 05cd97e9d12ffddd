"""What a host project needs to take Signoff in as a whole."""
