description: Where does the CNN's lead over averaged random vectors come from? Four factors, crossed, on binary SST.
corpora: [sst2]
vectors: [word2vec-44k]
seeds: 5
arms:
  # The gap is split from every factor's first level to its last.
  - factors:
      architecture: {average: {model: vecavg}, cnn: {model: cnn}}
      vectors: {random: {vectors: random}, pretrained: {vectors: pretrained}}
      tuning: {frozen: {frozen: true}, tuned: {frozen: false}}
      labels: {sentences: {unit: sentences}, phrases: {unit: phrases}}
