"""Reply threads in the format of janitrai/janitr."""
