description: >-
  The answer is a word that stands some way back. How far back can each kind of model learn to look, and does what it
  learnt hold on texts longer than any in training? Every encoder is causal, and answers from its last state alone.
corpora: [memory, memory-2, memory-8, memory-32, memory-128, memory-512]
vectors: [word2vec-44k]  # no arm uses them, but DVC needs the key
seeds: 2
defaults:
  {vectors: random, random_dim: 16, hidden: 32, pooling: last, directions: 1, causal: true,
   dropout: 0, rate: 0.005, word_rate: 0.1, batch_size: 25, epochs: 12, patience: 3}
arms:
  - {name: 5-gram, model: ngram-lm, settings: {order: 5}}
  - rnn
  - {model: gru, settings: {longest_memory: 100}}
  - {model: lstm, settings: {longest_memory: 100}}
  - {name: lstm-usual-start, model: lstm}
  - {model: tcn, settings: {width: 4, layers: 5}}
  - {model: transformer, settings: {layers: 1}}
  - {model: ssm, settings: {shortest_step: 0.001}}
