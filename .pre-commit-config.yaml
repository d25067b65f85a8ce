# `pre-commit install` runs these before each commit. `.ci/run` has the rest.
repos:
  - repo: local
    hooks:
      - id: fmt
        name: cargo fmt
        entry: cargo fmt --check
        language: system
        types: [rust]
        pass_filenames: false
      - id: clippy
        name: cargo clippy
        entry: cargo clippy --all-targets -- -D warnings
        language: system
        types: [rust]
        pass_filenames: false
      - id: ruff
        name: ruff
        entry: ruff check --no-cache
        language: python
        additional_dependencies: [ruff]
        types: [python]
