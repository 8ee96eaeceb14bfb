// Jittered back-off, so that a restarted server is not met by everyone at once.

export const pauseBefore = (attempt: number): number => Math.min(100 * 2 ** attempt, 5000) * (0.5 + Math.random() / 2);
