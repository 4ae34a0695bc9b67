description: TextCNN and the RNTN with searched settings, beside their defaults, on binary SST.
corpora: [sst2]
vectors: [word2vec-44k]
seeds: 3
arms:
  - cnn-non-static
  - name: cnn-searched
    model: cnn-non-static
    search:
      budget: 24
      space:
        widths: [[3, 4, 5], [2, 3, 4], [1, 2, 3], [3], [5, 7]]
        maps: {low: 25, high: 300, log: true}
        dropout: {low: 0, high: 0.8}
        norm_cap: {low: 0.5, high: 10, log: true}
  - rntn
  - name: rntn-searched
    model: rntn
    search:
      budget: 24
      space:
        dim: {low: 15, high: 45}
        rate: {low: 0.002, high: 0.05, log: true}
        word_rate: {low: 0.01, high: 0.2, log: true}
        tensor_rate: {low: 0.0002, high: 0.02, log: true}
