# A patch for a broker's StatefulSet: kubectl patch statefulset kafka --patch-file init-container.yaml
# Give the init container the broker's own user, mounts and KAFKA_* variables, and name the broker's image and release.
spec:
  template:
    spec:
      initContainers:
        - name: preflight
          image: kafka-preflight
          args:
            - start
            - --boot
            - --from-env
            - --image=confluent
            - --kafka-version=3.9
            - --output-file=/dev/termination-log
          terminationMessagePolicy: FallbackToLogsOnError
          envFrom:
            - configMapRef:
                name: kafka-env
          volumeMounts:
            - name: data
              mountPath: /var/lib/kafka/data
          securityContext:
            runAsUser: 1000
            runAsGroup: 1000
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
