name: guessing
game: {type: beauty_contest, actions: 20, factor: 2/3}
rounds: {players: 3, per_period: all}
population:
  a: {size: 12, placement: in_order}
information:
  network: {type: file, path: inputs/b615ea504689350e-net.csv}
  own_round: false
periods: 6
seed: 1
record: {choices: true, agents: true, periods: 2}
