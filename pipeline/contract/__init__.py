"""What every model must do, and the tiny tasks that it is tried on."""
