"""What the workers of a swarm share: attempts, notes and skills."""
