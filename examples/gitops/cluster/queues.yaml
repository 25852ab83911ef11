partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: ml
            resources:
              max: {vcore: 200, memory: 1Ti, nvidia.com/gpu: 32}
