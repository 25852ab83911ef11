# The queues of busy-cluster.yaml, with root.ml halved and root.etl renamed.
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: default
          - name: pipelines
          - name: ml
            resources:
              max: {vcore: 4}
