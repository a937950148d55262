import json
import socket
import urllib.request

from pyspark import SparkConf, SparkContext

context = SparkContext("spark://demo-spark-master:7077", "sum", conf=SparkConf().setAll([
    ("spark.driver.host", "demo-spark-driver"),
    ("spark.driver.bindAddress", "0.0.0.0"),
    ("spark.driver.port", "4041"),
    ("spark.driver.blockManager.port", "4042"),
    ("spark.ui.enabled", "false"),
    ("spark.cores.max", "1"),
]))
[(total, host)] = context.parallelize(range(1000), 1).mapPartitions(lambda part: [(sum(part), socket.gethostname())]).collect()
print(total, "on", host)

[worker] = json.load(urllib.request.urlopen("http://demo-spark-master:8080/json/"))["workers"]
print("the worker offers", worker["memory"], "MiB")

settings = {key: value for key, value in context.getConf().getAll() if key.startswith(("spark.test.", "spark.authenticate"))}
print(json.dumps(settings, sort_keys=True, ensure_ascii=False))
context.stop()
