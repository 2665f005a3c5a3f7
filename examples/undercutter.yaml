description: Two rules of one's own beside the paper's.
game: {type: lupi, actions: 30}
rounds: {players: {poisson: 10}}
population:
  imitators: {size: 30, rule: gci, window: 3}
  undercutters: {size: 10, rule: undercutter, window: 3, gap: {integers: [1, 2]}}
  forgetful: {size: 10, rule: recent_winners, rate: {uniform: [0.05, 0.2]}}
periods: 200
replicates: 10
seed: 1
record: {agents: true}
