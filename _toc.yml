format: jb-book
root: book/welcome
parts:
  - caption: Start
    chapters:
      - file: book/fast_path
      - file: book/teaching
  - caption: Verification
    chapters:
      - file: notebooks/01_same_voice
      - file: notebooks/02_embedding_by_hand
      - file: notebooks/03_trials
      - file: notebooks/04_eer_det_mindcf
      - file: notebooks/05_tiny_cnn
      - file: notebooks/06_ecapa_tdnn
      - file: notebooks/07_real_evaluation
  - caption: Privacy
    chapters:
      - file: notebooks/08_hiding_a_voice
      - file: notebooks/09_the_attacker
  - caption: Practice
    chapters:
      - file: notebooks/10_better_scores
      - file: notebooks/11_what_breaks_it
      - file: notebooks/12_who_is_this
      - file: notebooks/13_who_spoke_when
      - file: notebooks/14_your_own_recordings
  - caption: Look it up
    chapters:
      - file: book/glossary
      - file: book/reference/installing
      - file: book/reference/commands
      - file: book/reference/files
      - file: book/reference/encoders
      - file: book/reference/anonymizers
      - file: book/reference/identification
      - file: book/reference/diarization
      - file: book/reference/metrics
      - file: book/reference/python
      - file: book/reference/speed
      - file: book/references
