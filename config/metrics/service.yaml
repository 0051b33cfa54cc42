apiVersion: v1
kind: Service
metadata:
  name: controller-manager-metrics-service
  namespace: system
  labels:
    control-plane: controller-manager
spec:
  selector:
    app.kubernetes.io/name: memcached-operator
    control-plane: controller-manager
  ports:
    - {name: https, port: 8443, targetPort: 8443, protocol: TCP}
