checks:
  - python3 -m unittest
start: echo "one two two" | python3 -m wordcount
