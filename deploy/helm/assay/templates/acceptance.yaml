{{- if .Values.acceptance.enabled }}
{{- $labels := include "assay.labels" (list . "acceptance") }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each upgrade with the acceptance enabled runs a new one.
  name: {{ include "assay.name" . }}-accept-{{ .Release.Revision }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  # With all pods at once and apart, no node is tested twice. One that gets no pod is INCOMPLETE in the merge.
  completions: {{ int .Values.acceptance.nodes }}
  parallelism: {{ int .Values.acceptance.nodes }}
  completionMode: Indexed
  backoffLimitPerIndex: 0  # a FAIL is a result: it is not tried again, and stops no other node
  activeDeadlineSeconds: {{ int .Values.acceptance.deadlineSeconds }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      {{- include "assay.pod" . | nindent 6 }}
        - {name: shm, emptyDir: {medium: Memory}}
        - {name: leases, hostPath: {path: /tmp}}  # assay makes the folder in it, with the rights that all users need
        - name: reports
          persistentVolumeClaim:
            claimName: {{ required "set acceptance.claim to the volume for the reports" .Values.acceptance.claim | quote }}
      restartPolicy: Never
      nodeSelector: {{ toJson .Values.acceptance.nodeSelector }}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {{- $labels | nindent 18 }}
      containers:
        - {{- include "assay.container" . | nindent 10 }}
            - {name: shm, mountPath: /dev/shm}
            - {name: leases, mountPath: /host-tmp}
            - {name: reports, mountPath: /reports}
          command: [assay, accept]
          args:
            {{- include "assay.args" . | nindent 12 }}
            - --output-dir=/reports
            {{- range .Values.acceptance.args }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: ASSAY_LEASE_DIR, value: /host-tmp/assay-leases}
          resources: {{ toJson .Values.acceptance.resources }}
{{- end }}
