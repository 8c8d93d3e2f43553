# Add to .gitlab-ci.yml. The runner has a GPU to itself, and gpuwait on its PATH.
.gpu:
  tags: [gpu]
  resource_group: gpu
  timeout: 15m

latency:
  extends: .gpu
  script:
    - gpuwait check --baseline ci/train-1.gpuwait --baseline ci/train-2.gpuwait --baseline ci/train-3.gpuwait
      -o gate-train.gpuwait --junit gate-train.xml -- python train.py
    - gpuwait check ci/gate.toml --baseline ci/mix.gpuwait -o gate-mix.gpuwait --junit gate-mix.xml
  # Undecided shows as a warning. Remove this to let it stop the pipeline.
  allow_failure:
    exit_codes: [3]
  artifacts:
    when: always
    paths: [gate-*.gpuwait]
    reports:
      junit: gate-*.xml

# To make or renew the baselines, start this job by hand, unpack its artifact, and commit that.
renew-baselines:
  extends: .gpu
  when: manual
  script:
    - for run in 1 2 3; do gpuwait record --quiet -o "ci/train-$run.gpuwait" -- python train.py; done
    - gpuwait run ci/gate.toml -o ci/mix.gpuwait
  artifacts:
    paths: [ci/*.gpuwait]
