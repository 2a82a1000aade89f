name: The metrics analyst finds the step in a series
agent: metrics-analyst
prompt: When did p99 rise?
files:
  p99.json: |
    {"data":{"result":[{"metric":{"__name__":"p99","job":"cart"},
      "values":[[1772359200,"0.1"],[1772359260,"0.2"],[1772359320,"NaN"],[1772359380,"2.5"],[1772359440,"2.4"]]}]}}
  scrape.txt: |
    # TYPE hits_total counter
    hits_total{path="/a} b"} 12 1772359200000
    up 1
replies:
  metrics-analyst:
    - calls:
        tool: metric-summary
        arguments: { path: p99.json }
        expect:
          result:
            - p99{job="cart"} 5 samples, 4 finite
            - largest step from 0.2 to 2.5 at 2026-03-01T10:03:00Z
    - calls:
        tool: metric-summary
        arguments: { path: scrape.txt, containing: hits }
        expect:
          result:
            equals: |-
              1 of 2 series.
              hits_total{path="/a} b"} 12 (counter)
    - p99 rose from 0.2 to 2.5 at 10:03 UTC.
expect: { text: 10:03 }
