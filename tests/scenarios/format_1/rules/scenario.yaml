name: rules
game:
  type: matrix
  payoffs:
  - [3, 0]
  - [5, 1]
rounds: {players: 2, per_period: all}
population:
  a: {size: 6, rule: fictitious_play}
periods: 6
seed: 1
record: {choices: true, agents: true, periods: 2}
sweep:
  grid:
    population.a.rule: [fictitious_play, lbriae]
