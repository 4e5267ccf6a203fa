import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onSqlite } from '../../support/stores.js';
import { driverSuite } from '../../workflow/suite/index.js';
import { useTemporal, withTemporal } from './support.js';

withTemporal('Temporal', () => {
  const { deploy, project } = useTemporal();

  const driver = {
    runWorkflow: (custody, workflow, ...rest) => deploy(custody, workflow).runWorkflow(custody, workflow, ...rest),
    resumeWorkflow: (custody, workflow, ...rest) =>
      deploy(custody, workflow).resumeWorkflow(custody, workflow, ...rest),
    module: pathToFileURL(join(project, 'driver.js')).href,
  };
  // A driver reaches the store only through operations, which the embedded driver's run tests on both.
  driverSuite('its driver', driver, onSqlite);
});
