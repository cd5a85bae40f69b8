"""The search over sizes and configurations: its driver, scheduler, tasks, workers and checkpoints."""
