# Picks values out of remote procedure calls with namespaced elements.
BEGIN {
	print "<?query sum(//s:Body/*[name() = 'm:Pay']/m:amount)?>"
	print "<?query count(//s:Header[string-length(m:token) > 5])?><calls xmlns:s='urn:s' xmlns:m='urn:m'>"
	for (i = 0; i < 950; i++) {
		method = pick("Pay Refund Quote")
		printf "<s:Envelope><s:Header><m:token>%s</m:token></s:Header><s:Body><m:%s>", word(), method
		printf "<m:amount>%d</m:amount></m:%s></s:Body></s:Envelope>", below(999), method
	}
	print "</calls>"
}
