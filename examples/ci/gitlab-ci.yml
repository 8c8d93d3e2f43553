# Add to .gitlab-ci.yml. The runner has a GPU to itself, and gpuwait on its PATH.
latency:
  tags: [gpu]
  resource_group: gpu
  timeout: 10m
  script:
    - gpuwait check ci/gate.toml --baseline ci/baseline.gpuwait -o gate.gpuwait --junit gate.xml
  # Undecided shows as a warning. Remove this to let it stop the pipeline.
  allow_failure:
    exit_codes: [3]
  artifacts:
    when: always
    paths: [gate.gpuwait]
    reports:
      junit: gate.xml
