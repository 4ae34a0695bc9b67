"""What a trial's id is made of: its spec, and a hash of the code that it runs."""
