description: Kim's four CNNs, Socher's recursive nets and four baselines on binary SST.
corpora: [sst2]
vectors: [word2vec-44k]
seeds: 3
arms:
  - nb
  - model: binb
    tune: {alpha: [0.3, 1, 3]}
  - model: svm
    tune: {c: [0.01, 0.03, 0.1]}
  - vecavg
  - cnn-rand
  - cnn-static
  - model: cnn-non-static
    tune: {dropout: [0.5, 0.7]}
  - cnn-multichannel
  - tree-rnn
  - model: rntn
    tune: {dim: [25, 30]}
  # The RNTN above learns from five-class labels. This one gets only the binary labels that the CNNs get.
  - name: rntn-binary
    model: rntn
    settings: {labels: task}
    tune: {dim: [25, 30]}
