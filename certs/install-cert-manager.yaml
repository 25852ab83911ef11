# Made from manifests/chart by `make generated`. Name your own image, then: kubectl apply -f install-cert-manager.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: gangcheck
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: gangcheck/templates/service.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gangcheck
      app.kubernetes.io/instance: "gangcheck"
---
# Source: gangcheck/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
---
# Source: gangcheck/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
rules:
  - apiGroups: [""]
    resources: [namespaces, resourcequotas, limitranges]
    verbs: [list, watch]
  # Not a Role, since YuniKorn's namespace need not exist yet.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [yunikorn-configs, yunikorn-defaults]
    verbs: [list, watch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
---
# Source: gangcheck/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gangcheck}
subjects:
  - {kind: ServiceAccount, namespace: "gangcheck", name: gangcheck}
---
# Source: gangcheck/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  selector:
    app.kubernetes.io/name: gangcheck
    app.kubernetes.io/instance: "gangcheck"
  ports:
    - {name: https, port: 443, targetPort: https}
---
# Source: gangcheck/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: gangcheck
      app.kubernetes.io/instance: "gangcheck"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: gangcheck
        app.kubernetes.io/name: gangcheck
      annotations:
        checksum/config: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
    spec:
      serviceAccountName: gangcheck
      automountServiceAccountToken: true
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: gangcheck
              app.kubernetes.io/instance: "gangcheck"
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gangcheck
          image: localhost/gangcheck:0.1.0
          imagePullPolicy: IfNotPresent
          command: [gangcheck]
          args:
            - serve
            - "--host=0.0.0.0"
            - --port=10250
            - --shutdown-delay=10
            - --yunikorn-namespace=yunikorn
            - --cert=/etc/gangcheck/tls/tls.crt
            - --key=/etc/gangcheck/tls/tls.key
            - --watch=yunikorn
            - --watch=volcano
          ports:
            - {name: https, containerPort: 10250}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/gangcheck/tls, readOnly: true}
      volumes:
        # In memory, since the key passes through it.
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 8Mi}
        - name: tls
          secret: {secretName: gangcheck-serving}
---
# Source: gangcheck/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: gangcheck/gangcheck
webhooks:
  - name: ask.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    reinvocationPolicy: IfNeeded
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /mutate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["off"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: gang-annotations
        expression: |-
          [[object.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?metadata.?annotations.orValue({}))]
          ].exists(pair, pair.exists(side, size(side) > 1000 || side.exists(key,
            (!(key in pair[0]) || !(key in pair[1]) || pair[0][key] != pair[1][key]) &&
            key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))))
---
# Source: gangcheck/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
  annotations:
    admissions.enforcer/disabled: "true"
    cert-manager.io/inject-ca-from: gangcheck/gangcheck
webhooks:
  - name: operators.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["pytorchjobs","tfjobs","mpijobs","xgboostjobs","paddlejobs","jaxjobs","mxjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["spark.stackable.tech"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["sparkoperator.k8s.io"]
        apiVersions: ["*"]
        resources: ["sparkapplications","scheduledsparkapplications"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changed
        expression: |-
          oldObject == null || object.?spec != oldObject.?spec ||
          object.metadata.?annotations != oldObject.metadata.?annotations ||
          object.metadata.?labels != oldObject.metadata.?labels
      - name: gang-annotations
        expression: |-
          'ray.io/gang-scheduling-enabled' in object.metadata.?labels.orValue({}) ||
          object.metadata.?annotations.orValue({}).exists(key, key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$')) ||
          [object.?spec.orValue({}), object.?spec.?template.orValue({}), object.?spec.?rayClusterSpec.orValue({})
          ].exists(spec, type(spec) == map && (
            spec.?batchScheduler.orValue('') == 'yunikorn' ||
            [spec.?sparkConf.orValue({})].exists(conf, type(conf) == map && conf.exists(key, key.contains('.annotation.') &&
              key.substring(key.indexOf('.annotation.') + 12).matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))) ||
            spec.exists(field,
              (type(spec[field]) == list ? spec[field] :
               type(spec[field]) == map && field.endsWith('ReplicaSpecs') ? spec[field].map(role, spec[field][role]) :
               [spec[field]]
              ).exists(role, type(role) == map &&
                [role.?annotations, role.?metadata.?annotations, role.?podOverrides.?metadata.?annotations,
                 role.?template.?metadata.?annotations, role.?template.?spec.?template.?metadata.?annotations
                ].exists(found, found.hasValue() && type(found.value()) == map &&
                  found.value().exists(key, key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$')))))))
  - name: operators.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: ["jobset.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["jobsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["kubeflow.org"]
        apiVersions: ["*"]
        resources: ["pytorchjobs","tfjobs","mpijobs","xgboostjobs","paddlejobs","jaxjobs","mxjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["ray.io"]
        apiVersions: ["*"]
        resources: ["rayclusters","rayjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["spark.stackable.tech"]
        apiVersions: ["*"]
        resources: ["sparkapplications"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["sparkoperator.k8s.io"]
        apiVersions: ["*"]
        resources: ["sparkapplications","scheduledsparkapplications"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changed
        expression: |-
          oldObject == null || object.?spec != oldObject.?spec ||
          object.metadata.?annotations != oldObject.metadata.?annotations ||
          object.metadata.?labels != oldObject.metadata.?labels
      - name: gang-annotations
        expression: |-
          'ray.io/gang-scheduling-enabled' in object.metadata.?labels.orValue({}) ||
          object.metadata.?annotations.orValue({}).exists(key, key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$')) ||
          [object.?spec.orValue({}), object.?spec.?template.orValue({}), object.?spec.?rayClusterSpec.orValue({})
          ].exists(spec, type(spec) == map && (
            spec.?batchScheduler.orValue('') == 'yunikorn' ||
            [spec.?sparkConf.orValue({})].exists(conf, type(conf) == map && conf.exists(key, key.contains('.annotation.') &&
              key.substring(key.indexOf('.annotation.') + 12).matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))) ||
            spec.exists(field,
              (type(spec[field]) == list ? spec[field] :
               type(spec[field]) == map && field.endsWith('ReplicaSpecs') ? spec[field].map(role, spec[field][role]) :
               [spec[field]]
              ).exists(role, type(role) == map &&
                [role.?annotations, role.?metadata.?annotations, role.?podOverrides.?metadata.?annotations,
                 role.?template.?metadata.?annotations, role.?template.?spec.?template.?metadata.?annotations
                ].exists(found, found.hasValue() && type(found.value()) == map &&
                  found.value().exists(key, key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$')))))))
  - name: podgroups.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.sigs.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changed
        expression: |-
          oldObject == null || object.?spec != oldObject.?spec
  - name: podgroups.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: ["batch.volcano.sh"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.sigs.k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.volcano.sh"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["scheduling.x-k8s.io"]
        apiVersions: ["*"]
        resources: ["podgroups"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: changed
        expression: |-
          oldObject == null || object.?spec != oldObject.?spec
  - name: pods.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: gang-annotations
        expression: |-
          [[object.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?metadata.?annotations.orValue({}))]
          ].exists(pair, pair.exists(side, size(side) > 1000 || side.exists(key,
            (!(key in pair[0]) || !(key in pair[1]) || pair[0][key] != pair[1][key]) &&
            key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))))
  - name: pods.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: gang-annotations
        expression: |-
          [[object.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?metadata.?annotations.orValue({}))]
          ].exists(pair, pair.exists(side, size(side) > 1000 || side.exists(key,
            (!(key in pair[0]) || !(key in pair[1]) || pair[0][key] != pair[1][key]) &&
            key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))))
  - name: workloads.enforce.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: NotIn
          values: ["warn","off"]
    rules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["deployments","replicasets","statefulsets","daemonsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: gang-annotations
        expression: |-
          [[object.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?metadata.?annotations.orValue({}))],
           [object.?spec.?template.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?spec.?template.?metadata.?annotations.orValue({}))],
           [object.?spec.?jobTemplate.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?spec.?jobTemplate.?metadata.?annotations.orValue({}))],
           [object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}))]
          ].exists(pair, pair.exists(side, size(side) > 1000 || side.exists(key,
            (!(key in pair[0]) || !(key in pair[1]) || pair[0][key] != pair[1][key]) &&
            key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))))
  - name: workloads.warn.gangcheck.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: {namespace: "gangcheck", name: gangcheck, path: /validate/warn, port: 443}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","gangcheck"]
        - key: gangcheck.io/mode
          operator: In
          values: ["warn"]
    rules:
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["deployments","replicasets","statefulsets","daemonsets"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["jobs","cronjobs"]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: gang-annotations
        expression: |-
          [[object.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?metadata.?annotations.orValue({}))],
           [object.?spec.?template.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?spec.?template.?metadata.?annotations.orValue({}))],
           [object.?spec.?jobTemplate.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?spec.?jobTemplate.?metadata.?annotations.orValue({}))],
           [object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}),
            (oldObject == null ? {} : oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}))]
          ].exists(pair, pair.exists(side, size(side) > 1000 || side.exists(key,
            (!(key in pair[0]) || !(key in pair[1]) || pair[0][key] != pair[1][key]) &&
            key.matches('(?i)^(yunikorn[^/]*/(t[a-z]{2,4}[-_.]?g|sched[a-z]*[-_.]?pol)|(y[^/]*/|[^/]*(nikorn|apache)[^/]*/)?(task-groups|task-group-name|schedulingPolicyParameters)$)|^gangcheck[.]io/|^scheduling[.]volcano[.]sh/group-min-member$'))))
---
# Source: gangcheck/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: "gangcheck"
  name: gangcheck-ca
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  isCA: true
  commonName: gangcheck-ca
  secretName: gangcheck-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: gangcheck-root}
---
# Source: gangcheck/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  secretName: gangcheck-serving
  dnsNames: [gangcheck.gangcheck.svc]
  privateKey: {algorithm: ECDSA}
  issuerRef: {"name":"gangcheck"}
---
# Source: gangcheck/templates/cert-manager.yaml
# A long-lived CA, so that renewing the leaf leaves caBundle as it is.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: "gangcheck"
  name: gangcheck-root
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec: {selfSigned: {}}
---
# Source: gangcheck/templates/cert-manager.yaml
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  namespace: "gangcheck"
  name: gangcheck
  labels:
    app.kubernetes.io/instance: gangcheck
    app.kubernetes.io/name: gangcheck
spec:
  ca: {secretName: gangcheck-ca}
