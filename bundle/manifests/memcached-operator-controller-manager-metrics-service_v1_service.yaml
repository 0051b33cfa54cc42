apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/name: memcached-operator
    control-plane: controller-manager
  name: memcached-operator-controller-manager-metrics-service
spec:
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: 8443
  selector:
    app.kubernetes.io/name: memcached-operator
    control-plane: controller-manager
status:
  loadBalancer: {}
