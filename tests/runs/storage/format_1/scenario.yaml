name: format_1
game: {type: lupi, actions: 6}
rounds: {players: 4}
population:
  a:
    size: 6
    window:
      integers: [1, 3]
  b: {size: 4, rule: pairwise}
information:
  network: {type: small_world, degree: 2, rewire: 0.5}
periods: 2
replicates: 2
seed: 1
record: {agents: true, choices: true}
twin: true
