nodes: {names: "n[1-3]", cores: 1, sockets: 1, mem: 1gb, gpus: 0, labels: {switch: s1}}
scheduler: {offer_timeout: 1h}
alps: {login_nodes: n1}
