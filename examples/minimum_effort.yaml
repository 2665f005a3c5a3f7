description: Imitators in a coordination game, in small and in large rounds.
game: {type: minimum_effort, top: 7, cost: 0.25}
rounds: {players: 2, per_period: all}
population:
  workers: {size: 60, rule: gci, initial: {weight: 1000}}
periods: 2000
replicates: 20
seed: 1
sweep:
  grid:
    rounds.players: [2, 6]
