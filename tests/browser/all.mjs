// One process runs every test, so that each browser starts once.

import "./capabilities.mjs";
import "./faults.mjs";
import "./main_flow.mjs";
