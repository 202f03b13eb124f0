"""What the commit ec0e515 promised to users of the wheel and the command."""
