# Add to .gitlab-ci.yml. wheels/ holds the result of `pip wheel` on gpuleak's source.
gpuleak:
  tags: [gpu]
  script:
    - pip install --no-index --find-links wheels gpuleak
    - gpuleak doctor
    - gpuleak run --baseline leaks.json --junit gpuleak.xml --html gpuleak.html -- make test
  artifacts:
    when: always
    paths: [gpuleak.html]
    reports:
      junit: gpuleak.xml
