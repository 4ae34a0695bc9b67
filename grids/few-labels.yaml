description: >-
  With few labels or none, where does the score come from? The encoder, the classes' names, the unlabelled rows and
  contrastive tuning, crossed, at 0, 8, 64 and all rows a class.
corpora: [trec, sst2]
vectors: [word2vec-44k]  # no arm uses them, but DVC needs the key
seeds: 3
defaults: {unit: sentences}
arms:
  - model: few-shot
    corpora: [trec]
    settings:
      descriptions:
        {ABBR: abbreviation, DESC: description, ENTY: entity, HUM: person, LOC: location, NUM: number}
    # At each number of rows, the gap is split from every other factor's first level to its last.
    factors: &factors
      rows:
        0-rows: {rows_per_class: 0}
        8-rows: {rows_per_class: 8}
        64-rows: {rows_per_class: 64}
        all-rows: {rows_per_class: null}
      encoder: {encoder-none: {encoder: none}, encoder-e5: {encoder: intfloat/e5-small-v2}}
      names: {names-off: {names: false}, names-on: {names: true}}
      unlabelled: {unlabelled-off: {unlabelled: false}, unlabelled-on: {unlabelled: true}}
      tuning: {tuning-off: {model: few-shot}, tuning-on: {model: contrastive}}
  - model: few-shot
    corpora: [sst2]
    factors: *factors
