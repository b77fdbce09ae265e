// The parts of the oplens.v1 API that the page uses, as protobuf JSON. A 64-bit number arrives as a string.

export type NodeRef = { graph: number; index: number; op: string; name: string };
export type Value = {
  name: string;
  type: string;
  label: string;
  producer: string;
  quantization?: { text: string };
  constant?: { storedBytes: string };
};
export type Origin = {
  name: string;
  evidence: string;
  module: string;
  moduleClass: string;
  file: string;
  line: number;
  node?: NodeRef;
  via: NodeRef[];
  recorded: string[];
};
export type GraphNode = NodeRef & {
  kind: string;
  inputs: Value[];
  outputs: Value[];
  attributes: { name: string; value: string }[];
  comments: string[];
  truncated: boolean;
  cost?: Cost;
};

export type OpCount = { op: string; count: number };
export type Model = {
  format: string;
  producer: string;
  fileBytes: string;
  nodeCount: number;
  graphCount: number;
  inputs: Value[];
  outputs: Value[];
  signatures: { name: string; graph: number; inputs: Value[]; outputs: Value[]; cost?: Cost }[];
  opCounts: OpCount[];
  warnings: string[];
  faults: { kind: string; says: string; count: number; examples: { message: string; node: string }[] }[];
  constants?: { storedBytes: string };
  cost?: Cost;
};

export type CostGap = { figure: string; node: string; op: string; reason: string; remedy: string; count: number };
export type Cost = {
  parameters?: string;
  parametersAtLeast?: string;
  constantBytes?: string;
  macs?: string;
  macsFormula?: string;
  macsAtLeast?: string;
  peakActivationBytes?: string;
  peakActivationBytesAtLeast?: string;
  assumedShapes?: string;
  signature?: string;
  gaps?: CostGap[];
};
export type Layer = Cost & {
  name: string;
  node: string;
  share: number;
  activationBytes?: string;
  microseconds: number;
};
export type Layers = {
  layers: Layer[];
  layerCount: number;
  cost: Cost;
  microseconds: number;
  microsecondsByOrder: number;
  unplacedMicroseconds: number;
};

export type Reason = { rule: string; message: string; hint: string; effect: string };
export type NodeVerdict = NodeRef & {
  verdict: string;
  reasons: Reason[];
  origins: Origin[];
  becomes: string[];
  partition?: number;
  splitsPartitions: boolean;
  neverRuns: boolean;
};
export type Cause = {
  rule: { id: string; says: string; hint: string };
  verdict: string;
  effect: string;
  nodeCount: number;
  ops: OpCount[];
  examples: NodeVerdict[];
};
export type Mend = {
  rules: string[];
  nodeCount: number;
  ops: OpCount[];
  partitionsSaved: number;
  nodesGained: number;
  macsGained?: string;
  examples: NodeVerdict[];
};
export type SupportSummary = {
  outcome: string;
  describes: string;
  supportedCount: number;
  unsupportedCount: number;
  unknownCount: number;
  neverRunCount: number;
  partitionCount?: number;
  macsShare?: number;
  fallbacks: string[];
  causes: Cause[];
  mends: Mend[];
  splitters: NodeVerdict[];
  splitterCount: number;
  modelReasons: Reason[];
  signatures: { name: string; outcome: string }[];
};

export type Member = {
  id: string;
  kind: string;
  label: string;
  name: string;
  op: string;
  type: string;
  outside: boolean;
  repeats: number;
  totals: { nodeCount: number; cost?: Cost; unsupportedCount: number; unknownCount: number };
};
export type Scope = {
  members: Member[];
  edges: { source: string; target: string; kind: string }[];
  path: Member[];
  callers: NodeRef[];
  fileNodes: NodeRef[];
  summary: string;
};

export type Change = { aspect: string; subject: string; oldValue: string; newValue: string; note: string };
export type NodeDifference = { kind: string; group: string; oldNode?: NodeRef; newNode?: NodeRef; changes: Change[] };
export type DiffSummary = {
  different: boolean;
  addedCount: number;
  removedCount: number;
  changedCount: number;
  changes: Change[];
  warnings: string[];
};

export type Statistics = {
  min?: number;
  max?: number;
  mean?: number;
  zeroCount: string;
  nanCount: string;
  infinityCount: string;
  histogram: string[];
};
export type Tensor = {
  elementCount: string;
  dequantized: boolean;
  statistics?: Statistics;
  values: (number | string)[];
  exactValues: string[];
  undecoded: string;
};

type Page = { nextPageToken: string };
export type Replies = {
  CheckSupport: Page & { nodes: NodeVerdict[]; summary: SupportSummary };
  DiffModels: Page & { nodes: NodeDifference[]; summary: DiffSummary };
  ExportModel: Page & { chunks: string[]; truncated: boolean };
  GetModel: Model;
  GetNode: GraphNode;
  GetTensor: Tensor;
  GetValue: Page & { value: Value; consumers: NodeRef[]; member: string };
  ListBackends: { backends: { name: string; formats: string[] }[] };
  ListLayers: Page & Layers;
  ListNodes: Page & { nodes: GraphNode[] };
  ListOrigins: Page & { nodes: (NodeRef & { origins: Origin[] })[] };
  ListScope: Scope;
};

/** What `oplens view` was started with, and how its file is now. */
export type FileState = {
  revision: string;
  path: string;
  backend: string;
  baseline: string;
  trace: string;
  problem: string;
};
