"""What people read: tables, metrics and plots."""
