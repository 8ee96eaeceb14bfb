"""Real servers, brokers, viewers and browsers for tests and benchmarks."""
