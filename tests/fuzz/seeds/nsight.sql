-- A made-up export with every table that gpuwait reads. Two processes, 5 and 6, share one GPU.
CREATE TABLE StringIds (id, value);
INSERT INTO StringIds VALUES (1, '_Z4longPf'), (2, 'short'), (10, 'cudaLaunchKernel_v7000'),
  (11, 'cudaEventRecord_v3020'), (12, 'cudaStreamWaitEvent_v3020'), (13, 'cudaGraphLaunch_v10000'),
  (14, 'cudaStreamSynchronize_v3020'), (15, 'cudaMemcpyAsync'), (16, 'cudaMemsetAsync'), (17, 'cudaFree'),
  (18, 'cudaStreamBeginCapture'), (19, 'cudaStreamEndCapture'), (20, 'Lazy Function Loading'),
  (21, 'Command Buffer Full');
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (demangledName, start, end, globalPid, deviceId, contextId, streamId,
  correlationId, graphNodeId, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread,
  staticSharedMemory, dynamicSharedMemory, sharedMemoryExecuted);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES
  (1, 20000, 5000000, 5 << 24, 0, 1, 7, 1, NULL, 2640, 1, 1, 1024, 1, 1, 32, 0, 0, 8192),
  (2, 5010000, 5020000, 5 << 24, 0, 1, 8, 4, NULL, 1, 1, 1, 1024, 1, 1, 32, 0, 50000, 65536),
  (2, 4900000, 4950000, 5 << 24, 0, 1, 9, 12, NULL, 1, 1, 1, 1024, 1, 1, 32, 0, 0, 8192),
  (2, 2200000, 3000000, 6 << 24, 0, 1, 7, 1, NULL, 1, 1, 1, 32, 1, 1, 32, 0, 0, 8192);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, globalPid, contextId, streamId, correlationId, bytes,
  copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (5030000, 5090000, 5 << 24, 1, 8, 5, 4096, 1, 0, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET (start, end, globalPid, contextId, streamId, correlationId, bytes);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (5100000, 5110000, 5 << 24, 1, 8, 6, 64);
CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, globalPid, contextId, streamId, correlationId, graphId);
INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (5300000, 5400000, 5 << 24, 1, 8, 10, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (nameId, start, end, globalTid, correlationId, returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 10000, 15000, (5 << 24) + 1, 1, 0),
  (11, 16000, 17000, (5 << 24) + 1, 2, 0), (12, 18000, 19000, (5 << 24) + 1, 3, 0),
  (10, 20000, 25000, (5 << 24) + 1, 4, 0), (15, 30000, 35000, (5 << 24) + 1, 5, 0),
  (16, 40000, 45000, (5 << 24) + 1, 6, 0), (14, 50000, 5120000, (5 << 24) + 1, 7, 0),
  (18, 5130000, 5140000, (5 << 24) + 1, 8, 0), (19, 5150000, 5160000, (5 << 24) + 1, 9, 0),
  (13, 5200000, 5210000, (5 << 24) + 1, 10, 0), (17, 5220000, 5410000, (5 << 24) + 1, 11, 0),
  (10, 90000, 95000, (5 << 24) + 2, 12, 0), (10, 50000, 55000, (6 << 24) + 1, 1, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (globalPid, contextId, streamId, correlationId, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (5 << 24, 1, 7, 2, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (globalPid, contextId, streamId, correlationId, eventId,
  eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (5 << 24, 1, 8, 3, 1, 1), (5 << 24, 1, 8, 7, NULL, NULL);
CREATE TABLE CUPTI_ACTIVITY_KIND_OVERHEAD (start, end, globalTid, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_OVERHEAD VALUES (11000, 14000, (5 << 24) + 1, 20), (21000, 24000, (5 << 24) + 1, 21);
CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId);
INSERT INTO NVTX_EVENTS VALUES (5000, 5125000, (5 << 24) + 1, 59, 'request', NULL),
  (5126000, 5500000, (5 << 24) + 1, 60, 'request', NULL);
CREATE TABLE GPU_CONTEXT_SWITCH_EVENTS (tag, timestamp, gpuId, globalPid, contextId, seqNo);
INSERT INTO GPU_CONTEXT_SWITCH_EVENTS VALUES (8, 19000, 0, 5 << 24, 50, 1), (7, 2100000, 0, 5 << 24, 50, 2),
  (8, 2190000, 0, 6 << 24, 60, 3), (7, 3010000, 0, 6 << 24, 60, 4), (8, 3100000, 0, 5 << 24, 50, 5),
  (7, 5500000, 0, 5 << 24, 50, 6);
CREATE TABLE TARGET_INFO_GPU (id, name, uuid, computeMajor, computeMinor, smCount, maxWarpsPerSm,
  maxThreadsPerBlock, maxBlocksPerSm, maxRegistersPerSm, maxRegistersPerBlock, maxShmemPerSm, maxShmemPerBlock,
  maxShmemPerBlockOptin, totalMemory);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'H100', 'aaaaaaaa-0000-0000-0000-000000000000', 9, 0, 132, 64, 1024, 32,
  65536, 65536, 233472, 49152, 232448, 1 << 36);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (pid, cudaId, gpuId, uuid, numMultiprocessors);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (5, 0, 0, NULL, 132), (6, 0, 0, NULL, 132);
CREATE TABLE TARGET_INFO_CUDA_STREAM (processId, contextId, streamId, priority, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (5, 1, 7, 0, 3), (5, 1, 8, 4294967291, 1), (5, 1, 9, 0, 2);
CREATE TABLE TARGET_INFO_CUDA_CONTEXT_INFO (processId, contextId, parentContextId, isGreenContext, nullStreamId);
INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (5, 1, 0, 0, 7), (5, 2, 1, 1, 0);
CREATE TABLE PROCESSES (globalPid, pid, name);
INSERT INTO PROCESSES VALUES (5 << 24, 5, '/bin/train');
CREATE TABLE TARGET_INFO_SYSTEM_ENV (name, value);
INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node');
CREATE TABLE META_DATA_EXPORT (name, value);
INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PRODUCT_VERSION', '2025.3');
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
