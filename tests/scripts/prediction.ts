// A shell, a password prompt and a link of changing delay, played against the product's prediction.

import { Prediction } from "../../static/terminal/prediction";

/** How many guesses were shown, and those that were not the start of what the typist had typed. */
function simulate(rounds: number): [number, string[]] {
  let [seed, shown] = [1, 0];
  const wrong: string[] = [];
  const below = (bound: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  };
  const word = (letters: string) => Array.from({ length: 1 + below(12) }, () => letters[below(letters.length)]);
  for (let round = 0; round < rounds; round++) {
    // The password shares letters with the commands. Its capitals would give it away.
    const lines = [word("ab c"), word("abQ"), word("abc "), word("ab")];
    const prediction = new Prediction();
    const underWay: string[] = [];
    let [seen, now] = ["$ ", 0];
    for (const [number, line] of lines.entries()) {
      const isSecret = number === 1;
      let atHost = isSecret ? "Password: " : "$ ";
      for (const key of [...line, "\r"]) {
        prediction.typed(key ?? "", seen, now++);
        atHost = key === "\r" ? (number ? "$ " : "Password: ") : isSecret ? atHost : atHost + key;
        underWay.push(atHost);
        while (underWay.length && below(3) === 0) {
          seen = underWay.splice(0, 1 + below(2)).at(-1) ?? seen;
          prediction.settle(seen, now);
        }
        const { guess } = prediction;
        if (!guess) continue;
        shown++;
        const isTyped = lines.some((each, index) => index !== 1 && each.join("").includes(guess.text));
        if (!isTyped || seen === "Password: ") wrong.push(`${round}: ${seen}[${guess.text}]`);
      }
    }
  }
  return [shown, wrong.slice(0, 5)];
}

Object.assign(globalThis, { simulate });
