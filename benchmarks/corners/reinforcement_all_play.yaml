# Reinforcement where everyone plays.
game: {type: lupi, actions: 50}
rounds: {players: 10, per_period: all}
population:
  a: {size: 1000, rule: reinforcement, window: {integers: [1, 10]}}
information: {network: complete}
periods: 2000
replicates: 8
seed: 1
