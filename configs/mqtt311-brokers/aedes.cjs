// Serves aedes, with its defaults, on the given loopback port. It is CommonJS so that NODE_PATH finds the package.
const { createServer } = require('node:net')
const { pathToFileURL } = require('node:url')

import(pathToFileURL(require.resolve('aedes'))).then(async ({ Aedes }) => {
  const broker = await Aedes.createBroker()
  createServer(broker.handle).listen(Number(process.argv[2]), '127.0.0.1')
})
