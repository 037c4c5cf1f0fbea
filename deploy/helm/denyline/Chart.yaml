apiVersion: v2
name: denyline
description: Finds who is denied access to EKS clusters, since when, and which change caused it.
type: application
version: 1.0.0
appVersion: "1.0.0"
