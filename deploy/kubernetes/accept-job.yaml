# Accepts GPU nodes, one pod on each, and leaves their reports on a shared volume:
#   kubectl apply -f accept-job.yaml
#   assay fleet merge /mnt/assay/reports --nodes 'gpu[01-64]'
# The claim `assay` must be ReadWriteMany, and hold the bundle that `make bundle` writes under bundle/.
# Set completions and parallelism to the number of nodes, and label those: kubectl label node NAME assay=accept
apiVersion: batch/v1
kind: Job
metadata:
  name: assay-accept
spec:
  # With all pods at once and apart, no node is tested twice. One that gets no pod is INCOMPLETE in the merge.
  completions: 64
  parallelism: 64
  completionMode: Indexed
  backoffLimitPerIndex: 0  # a FAIL is a result: it is not tried again, and stops no other node (Kubernetes 1.29)
  activeDeadlineSeconds: 14400
  template:
    metadata:
      labels:
        app: assay-accept
    spec:
      restartPolicy: Never
      nodeSelector:
        assay: accept
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app: assay-accept
      containers:
        - name: assay
          # Any image with cuBLASLt, NCCL, and a glibc as new as that of the machine that built the bundle.
          image: nvidia/cuda:12.8.1-runtime-ubuntu24.04
          command: [/assay/bundle/bin/assay]
          args: [accept, --level=standard, --node-name=$(NODE_NAME), --host-root=/host, --output-dir=/assay/reports]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            limits:
              nvidia.com/gpu: 8
          securityContext:
            privileged: true  # for the kernel log's Xids, and the PCIe switches' ACS settings
          volumeMounts:
            - {name: assay, mountPath: /assay}
            - {name: shm, mountPath: /dev/shm}
            - {name: host, mountPath: /host, readOnly: true}
      volumes:
        - name: assay
          persistentVolumeClaim:
            claimName: assay
        - name: shm
          emptyDir:
            medium: Memory
        - name: host
          hostPath:
            path: /
