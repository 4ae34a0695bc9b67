description: What do parser errors cost the RNTN? Every arm has a loss at the root alone, so only the trees differ.
corpora: [sst2, mr]
vectors: [word2vec-44k]
seeds: 3
defaults: {unit: sentences, vectors: pretrained}
arms:
  - model: rntn
    corpora: [sst2]
    factors:
      trees:
        right-branching: {trees: right-branching}
        balanced: {trees: balanced}
        parsed: {trees: parsed}
        gold: {trees: gold}
  # MR has no trees of its own, so these are parsed.
  - {name: rntn-on-parses, model: rntn, corpora: [mr]}
  - {model: mv-rnn, corpora: [mr]}
