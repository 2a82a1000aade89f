apiVersion: v2
name: watchbill
description: Hand incidents to teams of LLM agents and trust the result
type: application
version: "0.1.0"
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
