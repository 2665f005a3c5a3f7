description: >-
  What does one pooled window estimate when the true windows differ? The laboratory design with
  mean window 6 and ever wider spreads; every four sessions make an experiment to fit.
game: {type: lupi, actions: 99}
rounds: {players: {poisson: 26.9}}
population:
  subjects: {size: 60, rule: gci, window: 6}
periods: 49
replicates: 200
seed: 1
record: {choices: true}
sweep:
  cases:
    - {label: all 6, population.subjects.window: 6}
    - {label: 3 to 9, population.subjects.window: {integers: [3, 9]}}
    - {label: 1 to 11, population.subjects.window: {integers: [1, 11]}}
    - {label: 1 or 11, population.subjects.window: {choice: [1, 11]}}
